"""The bot's comment: what it says, and its three formats."""
