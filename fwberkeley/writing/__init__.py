"""Write every output as a draft, which takes the output's place only when it is whole."""
