package io.jccl.internal.control.message;

import io.jccl.internal.Wire;
import io.jccl.internal.control.message.Message.Ask;
import io.jccl.internal.control.message.Message.Envelope;
import io.jccl.internal.control.message.Message.Gather;
import io.jccl.internal.control.message.Message.Goodbye;
import io.jccl.internal.control.message.Message.Join;
import io.jccl.internal.control.message.Message.Watch;
import io.jccl.internal.control.message.Message.Welcome;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;

/** Turns messages into bytes and back. The first byte says which kind it is. */
public final class Messages {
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
    private static final int GOODBYE = 11;

    private Messages() {}

    public static byte[] encode(Message message) {
        return Wire.encode(message, Messages::write);
    }

    /** Throws {@link java.io.UncheckedIOException} for bytes that are no message. */
    public static Message decode(byte[] bytes) {
        return Wire.decode(bytes, Messages::read);
    }

    private static void write(Message message, DataOutputStream out) throws IOException {
        switch (message) {
            case Join join -> {
                out.writeByte(JOIN);
                out.writeInt(join.rank());
                out.writeInt(join.size());
                join.card().write(out);
            }
            case Welcome welcome -> {
                out.writeByte(WELCOME);
                Wire.writeList(welcome.cards(), Card::write, out);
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
                watch.card().write(out);
            }
            case Goodbye goodbye -> {
                out.writeByte(GOODBYE);
                goodbye.last().write(out);
            }
            case Report report -> {
                out.writeByte(REPORT);
                report.write(out);
            }
            case Wait blocked -> {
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
                Votes.write(vote, out);
            }
            case Envelope envelope -> {
                out.writeByte(ENVELOPE);
                out.writeLong(envelope.epoch());
                write(envelope.body(), out);
            }
        }
    }

    private static Message read(DataInputStream in) throws IOException {
        int kind = in.readUnsignedByte();
        return kind == ENVELOPE ? new Envelope(in.readLong(), read(in.readUnsignedByte(), in)) : read(kind, in);
    }

    private static Message read(int kind, DataInputStream in) throws IOException {
        return switch (kind) {
            case JOIN -> new Join(in.readInt(), in.readInt(), Card.read(in));
            case WELCOME -> new Welcome(Wire.readList(Card::read, in));
            case ASK -> new Ask(in.readInt());
            case GATHER -> new Gather(in.readInt(), Wire.readList(Wire::readBytes, in));
            case WATCH -> new Watch(in.readLong(), Card.read(in));
            case GOODBYE -> new Goodbye(Report.read(in));
            case REPORT -> Report.read(in);
            case WAIT -> Wait.read(in);
            case FAILURE -> new Failure(Wire.readEnum(Failure.Kind.class, in), Wire.readInts(in), in.readUTF());
            case VOTE -> Votes.read(in);
            default -> throw new ProtocolException("There is no message of kind " + kind + ".");
        };
    }
}
