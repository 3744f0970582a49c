package io.jccl.internal.control.message;

import io.jccl.internal.control.message.Vote.Accepted;
import io.jccl.internal.control.message.Vote.Prepare;
import io.jccl.internal.control.message.Vote.Present;
import io.jccl.internal.control.message.Vote.Promise;
import io.jccl.internal.control.message.Vote.Propose;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;

/** The encoding of {@link Vote}s: their kind, their ballot, and the rest. */
final class VoteCodec {
    private static final int PRESENT = 1;
    private static final int PREPARE = 2;
    private static final int PROMISE = 3;
    private static final int PROPOSE = 4;
    private static final int ACCEPTED = 5;

    private VoteCodec() {}

    static void write(Vote vote, DataOutputStream out) throws IOException {
        switch (vote) {
            case Present(long promised, List<Integer> dead) -> Wire.writeInts(dead, begin(PRESENT, promised, out));
            case Prepare(long ballot, List<Integer> dead) -> Wire.writeInts(dead, begin(PREPARE, ballot, out));
            case Promise promise -> {
                begin(PROMISE, promise.ballot(), out).writeLong(promise.acceptedBallot());
                Wire.writeList(promise.accepted(), PeerInfo::write, out);
                Wire.writeList(promise.newcomers(), PeerInfo::write, out);
            }
            case Propose(long ballot, List<PeerInfo> roster) ->
                Wire.writeList(roster, PeerInfo::write, begin(PROPOSE, ballot, out));
            case Accepted(long ballot) -> begin(ACCEPTED, ballot, out);
        }
    }

    static Vote read(DataInputStream in) throws IOException {
        int kind = in.readUnsignedByte();
        long ballot = in.readLong();
        return switch (kind) {
            case PRESENT -> new Present(ballot, Wire.readInts(in));
            case PREPARE -> new Prepare(ballot, Wire.readInts(in));
            case PROMISE ->
                new Promise(
                        ballot, in.readLong(), Wire.readList(PeerInfo::read, in), Wire.readList(PeerInfo::read, in));
            case PROPOSE -> new Propose(ballot, Wire.readList(PeerInfo::read, in));
            case ACCEPTED -> new Accepted(ballot);
            default -> throw new ProtocolException("There is no vote of kind " + kind + ".");
        };
    }

    private static DataOutputStream begin(int kind, long ballot, DataOutputStream out) throws IOException {
        out.writeByte(kind);
        out.writeLong(ballot);
        return out;
    }
}
