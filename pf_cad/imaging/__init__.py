"""Pictures: opening and saving them, and comparing their colours."""
