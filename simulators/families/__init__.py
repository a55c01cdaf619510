"""What several apps of one maker share, such as Google's error shape. No app imports another."""
