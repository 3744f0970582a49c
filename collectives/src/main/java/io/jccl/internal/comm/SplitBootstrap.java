package io.jccl.internal.comm;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.internal.control.message.ControlMessage.Join;
import io.jccl.internal.control.message.MessageCodec;
import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.control.rendezvous.Bootstrap;
import io.jccl.internal.net.NetworkThread;
import io.jccl.internal.setup.Member;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Lets the ranks of a split find each other, through all-gathers in which all ranks of the parent take part. */
final class SplitBootstrap implements Bootstrap {
    private final Communicator parent;
    private final InetAddress address;
    private final List<Integer> oldRanks;

    private SplitBootstrap(Communicator parent, InetAddress address, List<Integer> oldRanks) {
        this.parent = parent;
        this.address = address;
        this.oldRanks = oldRanks;
    }

    /**
     * Joins a split, and returns what {@code maker} builds from the new member and its ranks' numbers in the parent.
     */
    static Optional<Communicator> join(
            Communicator parent,
            Member member,
            int colour,
            int key,
            BiFunction<Member, List<Integer>, Communicator> maker) {
        int[] choices = new int[2 * parent.size()];
        parent.allGather(CommBuffer.of(new int[] {colour, key}), CommBuffer.of(choices));
        List<Integer> oldRanks = IntStream.range(0, parent.size())
                .filter(rank -> choices[2 * rank] == colour)
                .boxed()
                .sorted(Comparator.comparingInt(rank -> choices[2 * rank + 1]))
                .toList();
        SplitBootstrap split = new SplitBootstrap(parent, member.control().address(), oldRanks);
        if (colour < 0) {
            split.allGather(new byte[0]);
            return Optional.empty();
        }
        Member joined = Member.join(
                split,
                oldRanks.indexOf(parent.rank()),
                oldRanks.size(),
                member.control().credentials(),
                member.settings());
        return Optional.of(maker.apply(joined, oldRanks));
    }

    @Override
    public InetAddress begin(NetworkThread network) {
        return address;
    }

    @Override
    public List<PeerInfo> exchange(Join mine) {
        List<byte[]> all = allGather(MessageCodec.encode(mine));
        return oldRanks.stream()
                .map(rank -> ((Join) MessageCodec.decode(all.get(rank))).peer())
                .toList();
    }

    private List<byte[]> allGather(byte[] mine) {
        long[] lengths = new long[parent.size()];
        parent.allGather(CommBuffer.of(new long[] {mine.length}), CommBuffer.of(lengths));
        ByteBuffer all = ByteBuffer.allocate((int) Arrays.stream(lengths).sum());
        parent.allGather(CommBuffer.of(mine, DataType.UINT8), CommBuffer.of(all, DataType.UINT8), lengths);
        List<byte[]> parts = Arrays.stream(lengths)
                .mapToObj(length -> new byte[(int) length])
                .toList();
        parts.forEach(all::get);
        return parts;
    }
}
