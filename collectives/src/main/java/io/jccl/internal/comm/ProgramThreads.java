package io.jccl.internal.comm;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/**
 * The program's threads that use a communicator, and which of them wait for its futures. While one of them runs, it may
 * yet make the call that a peer waits for, so the rank is in no deadlock. Any thread may call it.
 */
final class ProgramThreads {
    /** These are weak, because a thread may refer to the communicator and would keep it reachable. */
    private final Set<Thread> users = Collections.newSetFromMap(new WeakHashMap<>());

    private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();
    private final AtomicInteger declaredWaits = new AtomicInteger();

    /** This only saves work, so a stale value does no harm. */
    private long latestUserId;

    void noteUser(Thread thread) {
        if (latestUserId != thread.threadId()) {
            synchronized (this) {
                users.add(thread);
            }
            latestUserId = thread.threadId();
        }
    }

    /** Records that the current thread begins or ends a wait that has no time limit. */
    void setWaiting(boolean begins) {
        if (begins) {
            waiting.add(Thread.currentThread());
        } else {
            waiting.remove(Thread.currentThread());
        }
    }

    /** Records the beginning or end of a wait that, as a binding knows, blocks its whole program. */
    void setAllWaiting(boolean begins) {
        declaredWaits.addAndGet(begins ? 1 : -1);
    }

    boolean areDeclaredWaiting() {
        return declaredWaits.get() > 0;
    }

    boolean isAnyWaiting() {
        return !waiting.isEmpty();
    }

    boolean isWaiting(Thread thread) {
        return waiting.contains(thread);
    }

    synchronized boolean allAlive(Predicate<Thread> test) {
        return users.stream().filter(Thread::isAlive).allMatch(test);
    }
}
