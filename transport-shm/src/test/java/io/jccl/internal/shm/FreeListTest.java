package io.jccl.internal.shm;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FreeListTest {
    @Test
    void reusesTheShortestRangeAndJoinsNeighbours() {
        FreeList list = new FreeList(100);
        assertThat(new long[] {list.take(30, 1), list.take(30, 1), list.take(30, 1), list.take(11, 1)})
                .containsExactly(0, 30, 60, FreeList.FULL);
        list.give(0, 30);
        list.give(60, 30);
        assertThat(list.take(41, 1)).isEqualTo(FreeList.FULL);
        assertThat(list.take(10, 1)).isZero();
        list.give(0, 10);
        list.give(30, 30);
        assertThat(list.take(100, 1)).isZero();
    }

    @Test
    void whatAlignmentSkipsStaysFree() {
        FreeList list = new FreeList(100);
        assertThat(new long[] {list.take(3, 1), list.take(32, 32), list.take(29, 1), list.take(33, 64)})
                .containsExactly(0, 32, 3, 64);
    }
}
