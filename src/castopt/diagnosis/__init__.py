"""`--diagnose` and `--repair`: finds the ops that cost a model its precision, and which to do in f32."""
