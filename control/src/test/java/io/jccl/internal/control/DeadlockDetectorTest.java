package io.jccl.internal.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.internal.control.message.WaitReport;
import io.jccl.internal.control.message.WaitReport.LinkState;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class DeadlockDetectorTest {
    private final DeadlockDetector detector = new DeadlockDetector();

    @Test
    void aCycleIsFoundOnceAllHaveWaitedTogetherForASecond() {
        WaitReport[] cycle = {waitingFor(1), waitingFor(2), waitingFor(0)};
        assertThat(report(0, cycle)).isEmpty();
        assertThat(report(500, cycle)).isEmpty();
        assertThat(report(1000, cycle)).containsExactly(0, 1, 2);
    }

    @Test
    void aRankThatCouldGetOnThroughARunningRankIsNotDeadlocked() {
        WaitReport[] waits = {waitingFor(1), waitingFor(0, 2)};
        report(0, waits);
        assertThat(report(60_000, waits)).isEmpty();
    }

    @Test
    void waitsAtDifferentTimesMakeNoCycle() {
        report(0, waitingFor(1));
        report(5000, waitingFor(1));
        detector.add(1, waitingFor(0), TimeUnit.SECONDS.toNanos(6));
        assertThat(detector.add(1, waitingFor(0), TimeUnit.SECONDS.toNanos(9))).isEmpty();
    }

    @Test
    void progressStartsTheTimeAnew() {
        report(0, waitingFor(1), waitingFor(0));
        assertThat(report(1000, waitingFor(1), new WaitReport(2, "receive", true, List.of(0), List.of())))
                .isEmpty();
    }

    @Test
    void aSlotOnItsWayCountsOnlyIfItsReceiverWouldTakeIt() {
        WaitReport sender = new WaitReport(1, "receive", true, List.of(1), List.of(new LinkState(1, 2, 8, 0, true)));
        WaitReport reading = new WaitReport(1, "receive", true, List.of(0), List.of(new LinkState(0, 2, 0, 7, true)));
        WaitReport notReading =
                new WaitReport(1, "barrier", false, List.of(0), List.of(new LinkState(0, 2, 0, 7, false)));
        report(0, sender, reading);
        assertThat(report(60_000, sender, reading)).isEmpty();
        report(61_000, sender, notReading);
        assertThat(report(62_000, sender, notReading)).containsExactly(0, 1);
    }

    /** Reports a wait for each rank from 0 up, and returns the ranks that were found deadlocked. */
    private Set<Integer> report(long millis, WaitReport... waits) {
        Set<Integer> found = new TreeSet<>();
        for (int rank = 0; rank < waits.length; rank++) {
            found.addAll(detector.add(rank, waits[rank], TimeUnit.MILLISECONDS.toNanos(millis))
                    .keySet());
        }
        return found;
    }

    private static WaitReport waitingFor(Integer... peers) {
        return new WaitReport(1, "receive", true, List.of(peers), List.of());
    }
}
