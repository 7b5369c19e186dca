"""Commands that inspect or maintain a wiki: sync, doctor, stats, show and evaluation."""
