"""Reading a conversation: its turns, its calls, its figures and its wording."""
