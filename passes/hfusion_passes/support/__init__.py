"""What several passes share, apart from loop nests."""
