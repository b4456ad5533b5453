#!/bin/sh
# A UCI engine that plays the moves in $MOVES, and adds each command to a log beside itself.

search() {
    shift "$plies"
    echo "info depth 1 score cp ${1#*:} nodes 1"
    echo "bestmove ${1%:*}"
}

while read -r line; do
    echo "$line" >>"$0.log"
    # shellcheck disable=SC2086 # Commands and moves are split into words on purpose.
    case $line in
    uci)
        echo "id name Scripted Engine"
        echo "option name Hash type spin default 16 min 1 max 64"
        echo "option name Threads type spin default 2 min 1 max 64"
        echo "option name OwnBook type check default true"
        echo "option name Ponder type check default false"
        echo "option name UCI_Chess960 type check default false"
        echo "option name Margin type spin default 10 min 0 max 100"
        echo "option name Scale type string default 1.0 min 0.5 max 2"
        echo uciok
        ;;
    isready) echo readyok ;;
    position*)
        # The moves follow `position fen`, six fields and `moves`.
        set -- $line
        plies=$(($# > 9 ? $# - 9 : 0))
        ;;
    go*) search $MOVES ;;
    quit) exit ;;
    esac
done
