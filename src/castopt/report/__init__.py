"""What happened to each cast, as text, JSON, SARIF or DOT."""
