"""What the API and the site share: who is asking, what they sent, and how a request is refused."""
