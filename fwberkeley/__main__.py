from fwberkeley.cli import main

main()
