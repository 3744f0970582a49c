package io.jccl.internal.control.message;

import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Encodes a public record as its components, in order. These may be records, lists, enums and the types in {@link
 * #SCALARS}. The declared types alone decide what is constructed, since the bytes name no class. Immutable.
 */
public record RecordCodec(Wire.Writer<Object> writer, Wire.Reader<Object> reader) {
    private static final Map<Type, RecordCodec> SCALARS = Map.of(
            boolean.class, scalar(Boolean.class, (value, out) -> out.writeBoolean(value), DataInputStream::readBoolean),
            int.class, scalar(Integer.class, (value, out) -> out.writeInt(value), DataInputStream::readInt),
            long.class, scalar(Long.class, (value, out) -> out.writeLong(value), DataInputStream::readLong),
            byte[].class, scalar(byte[].class, Wire::writeBytes, Wire::readBytes),
            String.class, scalar(String.class, Wire::writeText, in -> in.readUTF()),
            InetSocketAddress.class, scalar(InetSocketAddress.class, Wire::writeAddress, Wire::readAddress));

    public static RecordCodec of(Type type) {
        return switch (type) {
            case ParameterizedType list -> ofList(of(list.getActualTypeArguments()[0]));
            case Class<?> record when record.isRecord() -> ofRecord(record);
            case Class<?> choice when choice.isEnum() -> ofEnum(choice.getEnumConstants());
            default -> Objects.requireNonNull(SCALARS.get(type.equals(Integer.class) ? int.class : type));
        };
    }

    private static <T> RecordCodec scalar(Class<T> type, Wire.Writer<T> writer, Wire.Reader<T> reader) {
        return new RecordCodec((value, out) -> writer.write(type.cast(value), out), reader::read);
    }

    private static RecordCodec ofList(RecordCodec element) {
        return new RecordCodec(
                (list, out) -> Wire.writeList(List.<Object>copyOf((List<?>) list), element.writer, out),
                in -> Wire.readList(element.reader, in));
    }

    private static RecordCodec ofEnum(Object[] constants) {
        return new RecordCodec((value, out) -> out.writeByte(((Enum<?>) value).ordinal()), in -> {
            int ordinal = in.readUnsignedByte();
            if (ordinal >= constants.length) {
                throw new ProtocolException("A message has the unknown constant " + ordinal + ".");
            }
            return constants[ordinal];
        });
    }

    private static RecordCodec ofRecord(Class<?> type) {
        RecordComponent[] components = type.getRecordComponents();
        List<RecordCodec> codecs =
                Stream.of(components).map(each -> of(each.getGenericType())).toList();
        // No message has a second constructor.
        Constructor<?> constructor = type.getConstructors()[0];
        Wire.Writer<Object> writer = (record, out) -> {
            for (int i = 0; i < components.length; i++) {
                codecs.get(i).writer.write(valueOf(components[i], record), out);
            }
        };
        return new RecordCodec(writer, in -> {
            List<Object> values = new ArrayList<>();
            for (RecordCodec codec : codecs) {
                values.add(codec.reader.read(in));
            }
            try {
                return constructor.newInstance(values.toArray());
            } catch (ReflectiveOperationException e) {
                throw new IOException("A message holds no valid " + type.getSimpleName() + ".", e);
            }
        });
    }

    private static Object valueOf(RecordComponent component, Object record) {
        try {
            return component.getAccessor().invoke(record);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Messages must be public records.", e);
        }
    }
}
