package io.jccl.internal.shm;

import java.util.List;

/** The ranks that have proved to share one file. They are its members, numbered in rank order. */
final class ShmGroup {
    private static final int OUTSIDER = -1;

    private final int[] memberOfRank;
    private final int rank;
    private final int size;

    /** Takes the rank whose file each rank has opened. */
    ShmGroup(List<Integer> fileOwners, int rank) {
        this.rank = rank;
        memberOfRank = new int[fileOwners.size()];
        int members = 0;
        for (int other = 0; other < memberOfRank.length; other++) {
            memberOfRank[other] = fileOwners.get(other).equals(fileOwners.get(rank)) ? members++ : OUTSIDER;
        }
        size = members;
    }

    int size() {
        return size;
    }

    boolean contains(int other) {
        return memberOfRank[other] != OUTSIDER;
    }

    int member(int other) {
        return memberOfRank[other];
    }

    int self() {
        return member(rank);
    }
}
