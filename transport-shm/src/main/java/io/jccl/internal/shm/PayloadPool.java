package io.jccl.internal.shm;

import io.jccl.schedule.Place;

/**
 * One end's record of a link's payload areas. Each end starts with one area for each slot. An area goes to the peer
 * with a slot, and the peer gives back the one that it has used least recently. A rank therefore writes its next
 * payload where it has just read one, in cache lines that it already holds. With fixed areas for each direction, every
 * line would cross between the cores twice, which halves the rate where they share no cache.
 *
 * <p>Areas are numbered from 0, and lists of them are packed into longs. The link's owner owns it.
 */
final class PayloadPool {
    static final int EACH_END = Place.Link.SLOTS;

    private static final int BITS = Integer.SIZE - Integer.numberOfLeadingZeros(2 * EACH_END - 1);
    private static final int NUMBER_MASK = (1 << BITS) - 1;

    /** A credit has the latest areas that were given back in its low bits, and the count of all above them. */
    private static final int COUNT_SHIFT = BITS * EACH_END;

    /** The list of free areas, with the most recently read in the lowest bits. */
    private long free;

    private int freeCount = EACH_END;
    private long ownCredit;
    private long peersCredit;

    PayloadPool(int first) {
        for (int area = first; area < first + EACH_END; area++) {
            free = free << BITS | area;
        }
    }

    /** Acts as if that many areas had been given back each way. */
    void skip(long count) {
        ownCredit = count << COUNT_SHIFT;
        peersCredit = ownCredit;
    }

    /** Masks an area number that came from the peer, so that it cannot point outside the link. */
    static int checked(int area) {
        return area & NUMBER_MASK;
    }

    boolean hasFree() {
        return freeCount > 0;
    }

    int warmest() {
        return checked((int) free);
    }

    int takeWarmest() {
        int area = warmest();
        free >>>= BITS;
        freeCount--;
        return area;
    }

    private int takeColdest() {
        freeCount--;
        int area = (int) (free >>> (BITS * freeCount));
        free &= listMask(freeCount);
        return area;
    }

    /** Keeps an area that has just been read, and gives back the coldest. */
    void keep(int area) {
        free = free << BITS | area;
        freeCount++;
        giveBack(takeColdest());
    }

    void giveBack(int area) {
        long count = (ownCredit >>> COUNT_SHIFT) + 1;
        ownCredit = count << COUNT_SHIFT | ((ownCredit << BITS | area) & listMask(EACH_END));
    }

    /** Returns what the peer must {@linkplain #accept accept} to learn of the areas given back so far. */
    long credit() {
        return ownCredit;
    }

    /** Adds the areas that are new in a credit. The credit may be stale, and its count may have wrapped round. */
    void accept(long credit) {
        long fresh = ((credit & ~listMask(EACH_END)) - (peersCredit & ~listMask(EACH_END))) >> COUNT_SHIFT;
        if (fresh > 0) {
            free |= (credit & listMask((int) fresh)) << (BITS * freeCount);
            freeCount += (int) fresh;
            peersCredit = credit;
        }
    }

    private static long listMask(int areas) {
        return (1L << (BITS * areas)) - 1;
    }
}
