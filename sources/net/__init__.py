"""What every remote source shares: HTTP, safe addresses, rate limits and resumable listings."""
