package io.jccl.internal.shm;

import java.util.List;

/** The ranks that have proved to share one file. They are its members, numbered in rank order. */
@SuppressWarnings("ArrayRecordComponent") // Nobody compares groups.
record ShmGroup(int[] memberOfRank, int size, int self) {
    private static final int OUTSIDER = -1;

    /** Takes, for each rank, the rank whose file it has opened. */
    static ShmGroup of(List<Integer> fileOwners, int rank) {
        int[] memberOfRank = new int[fileOwners.size()];
        int members = 0;
        for (int other = 0; other < memberOfRank.length; other++) {
            memberOfRank[other] = fileOwners.get(other).equals(fileOwners.get(rank)) ? members++ : OUTSIDER;
        }
        return new ShmGroup(memberOfRank, members, memberOfRank[rank]);
    }

    boolean contains(int rank) {
        return memberOfRank[rank] != OUTSIDER;
    }

    int member(int rank) {
        return memberOfRank[rank];
    }
}
