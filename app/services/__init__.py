"""What the product does. Every entry point calls these, and they make every role and privacy check."""
