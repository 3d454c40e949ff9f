"""What an element holds, and how a tree of them is walked, compared and copied."""
