package io.jccl.internal.control.message;

import io.jccl.internal.control.message.ControlMessage.Ask;
import io.jccl.internal.control.message.ControlMessage.Decline;
import io.jccl.internal.control.message.ControlMessage.Envelope;
import io.jccl.internal.control.message.ControlMessage.Gather;
import io.jccl.internal.control.message.ControlMessage.Join;
import io.jccl.internal.control.message.ControlMessage.Leave;
import io.jccl.internal.control.message.ControlMessage.Watch;
import io.jccl.internal.control.message.ControlMessage.Welcome;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;

/** Turns messages into bytes and back. The first byte says which kind it is. */
public final class MessageCodec {
    private static final int JOIN = 1;
    private static final int WELCOME = 2;
    private static final int ASK = 3;
    private static final int GATHER = 4;
    private static final int REPORT = 5;
    private static final int FAILURE = 6;
    private static final int VOTE = 7;
    private static final int ENVELOPE = 8;
    private static final int WAIT = 9;
    private static final int WATCH = 10;
    private static final int LEAVE = 11;
    private static final int DECLINE = 12;

    private MessageCodec() {}

    public static byte[] encode(ControlMessage message) {
        return Wire.encode(message, MessageCodec::write);
    }

    /** Throws {@link java.io.UncheckedIOException} for bytes that are no message. */
    public static ControlMessage decode(byte[] bytes) {
        return Wire.decode(bytes, MessageCodec::read);
    }

    private static void write(ControlMessage message, DataOutputStream out) throws IOException {
        switch (message) {
            case Join join -> {
                out.writeByte(JOIN);
                out.writeInt(join.rank());
                out.writeInt(join.size());
                join.peer().write(out);
            }
            case Welcome welcome -> {
                out.writeByte(WELCOME);
                Wire.writeList(welcome.members(), PeerInfo::write, out);
            }
            case Ask ask -> {
                out.writeByte(ASK);
                out.writeInt(ask.rank());
            }
            case Gather gather -> {
                out.writeByte(GATHER);
                out.writeInt(gather.round());
                Wire.writeList(gather.parts(), Wire::writeBytes, out);
            }
            case Watch watch -> {
                out.writeByte(WATCH);
                out.writeLong(watch.epoch());
                watch.peer().write(out);
                out.writeBoolean(watch.optional());
                Wire.writeAddress(watch.local(), out);
                Wire.writeAddress(watch.remote(), out);
            }
            case Decline _ -> out.writeByte(DECLINE);
            case Leave leave -> {
                out.writeByte(LEAVE);
                leave.last().write(out);
            }
            case RankStatus report -> {
                out.writeByte(REPORT);
                report.write(out);
            }
            case WaitReport blocked -> {
                out.writeByte(WAIT);
                blocked.write(out);
            }
            case Failure failure -> {
                out.writeByte(FAILURE);
                out.writeUTF(failure.kind().name());
                Wire.writeInts(failure.culprits(), out);
                Wire.writeText(failure.text(), out);
            }
            case Vote vote -> {
                out.writeByte(VOTE);
                VoteCodec.write(vote, out);
            }
            case Envelope envelope -> {
                out.writeByte(ENVELOPE);
                out.writeLong(envelope.epoch());
                write(envelope.body(), out);
            }
        }
    }

    private static ControlMessage read(DataInputStream in) throws IOException {
        int kind = in.readUnsignedByte();
        return kind == ENVELOPE ? new Envelope(in.readLong(), read(in.readUnsignedByte(), in)) : read(kind, in);
    }

    private static ControlMessage read(int kind, DataInputStream in) throws IOException {
        return switch (kind) {
            case JOIN -> new Join(in.readInt(), in.readInt(), PeerInfo.read(in));
            case WELCOME -> new Welcome(Wire.readList(PeerInfo::read, in));
            case ASK -> new Ask(in.readInt());
            case GATHER -> new Gather(in.readInt(), Wire.readList(Wire::readBytes, in));
            case WATCH ->
                new Watch(
                        in.readLong(), PeerInfo.read(in), in.readBoolean(), Wire.readAddress(in), Wire.readAddress(in));
            case DECLINE -> new Decline();
            case LEAVE -> new Leave(RankStatus.read(in));
            case REPORT -> RankStatus.read(in);
            case WAIT -> WaitReport.read(in);
            case FAILURE -> new Failure(Wire.readEnum(Failure.Kind.class, in), Wire.readInts(in), in.readUTF());
            case VOTE -> VoteCodec.read(in);
            default -> throw new ProtocolException("There is no message of kind " + kind + ".");
        };
    }
}
