"""What runs any level: closures over slots, with values, memory and limits."""
