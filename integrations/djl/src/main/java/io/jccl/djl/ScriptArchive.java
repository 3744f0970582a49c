package io.jccl.djl;

import ai.djl.MalformedModelException;
import ai.djl.ndarray.NDManager;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.pytorch.jni.JniUtils;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A temporary copy of a TorchScript module, as the zip file that PyTorch saves, whose source can be edited. */
final class ScriptArchive implements AutoCloseable {
    private static final Pattern DECLARATIONS =
            Pattern.compile("(?m)^  __parameters__ = \\[(.*)]\n  __buffers__ = \\[(.+)]$");
    /** The pickle begins with its protocol's number, and then the package and name of the module's class. */
    private static final Pattern ROOT_CLASS = Pattern.compile("(?s)..c(__torch__[^\n]*)\n([^\n]+)\n");

    private final Path file;

    ScriptArchive(PtSymbolBlock block) throws IOException {
        file = Files.createTempFile("jccl-", ".pt");
        try (OutputStream out = Files.newOutputStream(file)) {
            JniUtils.writeModule(block, out, false);
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Declares every buffer to be a parameter, and returns whether there was any. */
    boolean turnBuffersIntoParameters() throws IOException {
        boolean found = false;
        try (FileSystem zip = FileSystems.newFileSystem(file);
                Stream<Path> paths = Files.walk(folder(zip).resolve("code"))) {
            for (Path source :
                    paths.filter(path -> path.toString().endsWith(".py")).toList()) {
                Matcher declarations = DECLARATIONS.matcher(Files.readString(source));
                if (declarations.find()) {
                    found = true;
                    rewrite(source, declarations.replaceAll("  __parameters__ = [$1$2]\n  __buffers__ = []"));
                }
            }
        }
        return found;
    }

    /** Adds a method, given by its lines, to the outermost module. */
    void addMethod(List<String> lines) throws IOException, MalformedModelException {
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            Path folder = folder(zip);
            Matcher root =
                    ROOT_CLASS.matcher(Files.readString(folder.resolve("data.pkl"), StandardCharsets.ISO_8859_1));
            if (!root.lookingAt()) {
                throw new MalformedModelException("The module's data does not begin with its class.");
            }
            Path source = folder.resolve("code/" + root.group(1).replace('.', '/') + ".py");
            String heading = "class " + root.group(2) + "(Module):\n";
            String method = String.join("\n", lines).indent(2);
            rewrite(source, Files.readString(source).replace(heading, heading + method));
        }
    }

    /** Loads this module into a block. The manager that owned the block before still owns it. */
    void loadInto(PtSymbolBlock block, NDManager manager) throws IOException, MalformedModelException {
        // DJL expects its own encoding's version, which is 1, and then the length.
        byte[] header = ByteBuffer.allocate(1 + Long.BYTES)
                .put((byte) 1)
                .putLong(Files.size(file))
                .array();
        try (InputStream in = new SequenceInputStream(new ByteArrayInputStream(header), Files.newInputStream(file))) {
            block.loadParameters(manager, new DataInputStream(in));
        }
        manager.detachInternal(block.getHandle().toString());
    }

    @Override
    public void close() throws IOException {
        Files.delete(file);
    }

    private static Path folder(FileSystem zip) throws IOException {
        try (Stream<Path> folders = Files.list(zip.getPath("/"))) {
            return folders.findFirst().orElseThrow();
        }
    }

    /** The map to the Python source goes by offsets, so after an edit it would make errors quote the wrong lines. */
    private static void rewrite(Path source, String text) throws IOException {
        Files.writeString(source, text);
        Files.deleteIfExists(source.resolveSibling(source.getFileName() + ".debug_pkl"));
    }
}
