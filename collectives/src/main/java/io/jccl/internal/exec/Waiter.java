package io.jccl.internal.exec;

import io.jccl.internal.Words;
import io.jccl.internal.control.ControlPlane;
import io.jccl.internal.control.Inquiry;
import io.jccl.internal.control.message.Failure;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * The data path's one wait. It polls work to its end: spinning at first, then yielding, then parking. It alone heeds
 * failure, interruption and the deadline, and reads the clock only once spinning has not helped.
 */
final class Waiter {
    private static final long REVIEW_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int REVIEWS_PER_QUESTION = 5;
    /** A longer gap between two looks at the clock means that this rank was paused, which is not the peers' fault. */
    private static final long LONGEST_GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final ControlPlane control;
    private final Inquiry inquiry;
    private final Journal journal;
    private final FlightRecording recording;
    private final Links links;
    private final Duration timeout;
    private final Pace pace;
    private final Set<Integer> seenGone = new HashSet<>();
    private long lastNanos;
    private long stalledNanos;
    private int reviews;

    Waiter(ControlPlane control, Journal journal, FlightRecording recording, Links links, Duration timeout, Pace pace) {
        this.control = control;
        this.inquiry = new Inquiry(control);
        this.journal = journal;
        this.recording = recording;
        this.links = links;
        this.timeout = timeout;
        this.pace = pace;
    }

    void finish(Work work) {
        try {
            pace.beginCall();
            int spins = pace.spins();
            long idlePolls = 0;
            while (!work.isDone()) {
                throwIfFailed();
                if (work.advance(null)) {
                    idlePolls = 0;
                    spins = pace.spins();
                } else if (idlePolls++ < spins) {
                    Thread.onSpinWait();
                } else if (stall(work, idlePolls == spins + 1L)) {
                    idlePolls = 0;
                }
            }
        } catch (LinkException e) {
            throw e.isMismatch()
                    ? inquiry.wrongSlot(e.peer())
                    : inquiry.brokenLink(e.peer(), String.valueOf(e.getMessage()));
        } finally {
            endStall();
        }
    }

    void throwIfFailed() {
        Failure failure = control.failure();
        if (failure != null) {
            throw failure.toException(control.rank());
        }
    }

    /** Ends a wait for this rank's own GPU as it would one of its own. Any thread may call it. */
    void heed() {
        throwIfFailed();
        throwIfInterrupted();
    }

    private void throwIfInterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            String self = Words.capitalize(control.roster().name(control.rank()));
            throw control.raise(Failure.abort(control.rank(), self + " was interrupted in a call."));
        }
    }

    /** Lets some time pass. Returns true if the work got on meanwhile. */
    private boolean stall(Work work, boolean first) {
        long now = System.nanoTime();
        if (first) {
            endStall();
        } else {
            stalledNanos += Math.min(now - lastNanos, LONGEST_GAP_NANOS);
        }
        lastNanos = now;
        throwIfInterrupted();
        if (stalledNanos > (reviews + 1) * REVIEW_NANOS) {
            return review(work);
        }
        pace.pause(stalledNanos);
        return false;
    }

    /** Looks into a long stall. A peer counts as absent only if polling after its going has brought nothing. */
    private boolean review(Work work) {
        Blockers blockers = new Blockers();
        if (work.advance(blockers)) {
            return true;
        }
        links.checkDelivery();
        journal.setAwaited(blockers.peers());
        if (reviews == 0) {
            recording.stall(blockers.peers());
        }
        for (int peer : blockers.peers()) {
            if (inquiry.isGone(peer) && !seenGone.add(peer) && blockers.needsAlive(peer)) {
                throw inquiry.absent(peer);
            }
            if (reviews % REVIEWS_PER_QUESTION == 0) {
                inquiry.ask(peer);
            }
        }
        reviews++;
        if (stalledNanos >= timeout.toNanos()) {
            throw inquiry.timedOut(timeout);
        }
        return false;
    }

    private void endStall() {
        pace.noteStall(stalledNanos);
        stalledNanos = 0;
        if (reviews > 0) {
            reviews = 0;
            seenGone.clear();
            journal.setAwaited(List.of());
        }
    }
}
