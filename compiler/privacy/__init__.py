"""Decides who may see a remembered text."""
