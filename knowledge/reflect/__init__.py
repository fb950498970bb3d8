"""Reflect: answer a question from mental models, then observations, then facts."""
