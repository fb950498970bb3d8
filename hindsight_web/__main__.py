from hindsight_web.cli import main

main()
