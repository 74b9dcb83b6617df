"""What the product does. Every door calls these functions, and they make every role and privacy check."""
