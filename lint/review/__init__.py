"""Checks a proposed change to the wiki, claim by claim."""
