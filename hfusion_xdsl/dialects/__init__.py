"""The dialects, in IRDL."""
