package io.jccl.internal.comm;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The program's threads that use a communicator, and which of them wait for its futures. While one of them runs, it may
 * yet make the call that a peer waits for, so the rank is in no deadlock. Any thread may call it.
 */
final class ProgramThreads {
    private final Set<Thread> users = Collections.newSetFromMap(new WeakHashMap<>());
    private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();
    private final AtomicInteger declaredWaits = new AtomicInteger();

    /** It only saves work, so a stale value does no harm. */
    private @Nullable Thread latestUser;

    @SuppressWarnings("ReferenceEquality") // Threads have no other equality.
    void noteUser(Thread thread) {
        if (latestUser != thread) {
            synchronized (this) {
                users.add(thread);
            }
            latestUser = thread;
        }
    }

    /** Takes whether the current thread now begins or ends a wait that has no limit of its own. */
    void setWaiting(boolean begins) {
        if (begins) {
            waiting.add(Thread.currentThread());
        } else {
            waiting.remove(Thread.currentThread());
        }
    }

    /** Does the same for a wait that, as its caller knows, blocks the whole program. */
    void setAllWaiting(boolean begins) {
        declaredWaits.addAndGet(begins ? 1 : -1);
    }

    /** Returns whether all wait for futures, except for one that is not the program's. */
    synchronized boolean allWaitBut(Thread own) {
        return declaredWaits.get() > 0
                || (!waiting.isEmpty()
                        && users.stream()
                                .allMatch(user -> user.equals(own) || !user.isAlive() || waiting.contains(user)));
    }
}
