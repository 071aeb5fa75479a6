from kgfuzzy.cli import main

main()
