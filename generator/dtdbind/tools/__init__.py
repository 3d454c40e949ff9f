"""What the commands do with DTDs and documents, besides generating."""
