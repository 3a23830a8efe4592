"""The JVM, `.gr` files, and all that runs Berkeley's own code. The only package that imports JPype."""
