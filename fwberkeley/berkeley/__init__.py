"""The jar, the JVM, the trainers and the parser. The only package that imports jpype."""
