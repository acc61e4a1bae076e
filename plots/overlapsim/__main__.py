from overlapsim.launcher import main

main()
