package io.jccl.internal.config;

import java.net.InetSocketAddress;
import java.util.Optional;

/**
 * What a launcher has told this process.
 *
 * @param launcher its name, for messages
 * @param job the same on all hosts of this job and in no other job; empty if the launcher has no such name
 * @param rendezvous where the ranks meet unless {@code JCCL_RENDEZVOUS} is set
 * @param refusal why the processes that it started can make no job, and what to do
 */
public record LaunchInfo(
        String launcher,
        int rank,
        Optional<Integer> size,
        String job,
        RendezvousHint rendezvous,
        Optional<String> refusal) {
    LaunchInfo(String launcher, int rank, Optional<Integer> size, String job, RendezvousHint rendezvous) {
        this(launcher, rank, size, job, rendezvous, Optional.empty());
    }

    /** For a launcher whose variables promise more processes than it has started. */
    static LaunchInfo refused(String launcher, int started, String refusal) {
        return new LaunchInfo(launcher, 0, Optional.of(started), "", new Unknown(), Optional.of(refusal));
    }

    public sealed interface RendezvousHint {}

    /** All ranks are on this host, where no other job has this key. */
    public record ThisHost(String key) implements RendezvousHint {}

    /**
     * The job's first host, where jobs that run at the same time have different numbers.
     *
     * @param serves whether this is the first process there, which need not be rank 0
     */
    public record FirstHost(String name, long jobNumber, boolean serves) implements RendezvousHint {}

    /** The launcher has set an address aside for rank 0. */
    public record Address(InetSocketAddress address) implements RendezvousHint {}

    /** The launcher keeps PyTorch's key-value store at this address, on rank 0's host. */
    public record Store(InetSocketAddress address) implements RendezvousHint {}

    /** Only the user can say. */
    public record Unknown() implements RendezvousHint {}
}
