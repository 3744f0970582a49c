package io.jccl.internal.cli.launch;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles a program once for all ranks, much as {@code java FILE.java} would in each. */
final class SourceProgram {
    private SourceProgram() {}

    /**
     * Compiles the file, and those beside it that it uses.
     *
     * @throws LaunchException with the compiler's errors
     */
    static CompilationUnitTree compile(Path file, String classPath, Path classes) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        if (compiler == null) {
            throw new LaunchException("The Java in " + System.getProperty("java.home")
                    + " has no compiler. Use a JDK, or compile " + file + " yourself and run it as a command.");
        }
        if (!Files.isRegularFile(file)) {
            throw new LaunchException("There is no file " + file + ".");
        }
        var diagnostics = new DiagnosticCollector<JavaFileObject>();
        List<String> options =
                List.of(JavaCommand.VECTOR_MODULE, "-proc:none", "-g", "-cp", classPath, "-d", classes.toString());
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8)) {
            List<JavaFileObject> sources = List.of(new Source(file));
            // The file is parsed first, because its package decides the source path, which a task cannot change later.
            var parsing = (JavacTask) compiler.getTask(null, files, _ -> {}, List.of(), null, sources);
            CompilationUnitTree unit = parsing.parse().iterator().next();
            files.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of(sourceRoot(file, packagePrefix(unit))));
            if (!compiler.getTask(null, files, diagnostics, options, null, sources)
                    .call()) {
                throw new LaunchException(file + " does not compile.\n" + errors(diagnostics));
            }
            return unit;
        }
    }

    private static String errors(DiagnosticCollector<JavaFileObject> diagnostics) {
        return diagnostics.getDiagnostics().stream()
                .filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR)
                .map(Object::toString)
                .collect(Collectors.joining("\n"));
    }

    private static String packagePrefix(CompilationUnitTree unit) {
        return unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
    }

    private static Path sourceRoot(Path file, String packagePrefix) {
        String upToRoot =
                "../".repeat((int) packagePrefix.chars().filter(c -> c == '.').count());
        return file.toAbsolutePath().resolveSibling(upToRoot).normalize();
    }

    /** Returns the names of those of a file's top-level classes that pass a test. */
    static List<String> classes(CompilationUnitTree unit, Predicate<ClassTree> test) {
        return unit.getTypeDecls().stream()
                .filter(declaration -> declaration instanceof ClassTree type && test.test(type))
                .map(type -> packagePrefix(unit) + ((ClassTree) type).getSimpleName())
                .toList();
    }

    /** Returns the name of the first class in a file that has a main method. */
    static String mainClass(CompilationUnitTree unit, Path file) {
        Predicate<ClassTree> hasMain = type -> type.getMembers().stream()
                .anyMatch(member ->
                        member instanceof MethodTree method && method.getName().contentEquals("main"));
        return classes(unit, hasMain).stream()
                .findFirst()
                .orElseThrow(() -> new LaunchException(file + " has no main method."));
    }

    /** A source file whose public class need not match the file's name. */
    private static final class Source extends SimpleJavaFileObject {
        private final String name;
        private final String text;

        Source(Path file) throws IOException {
            super(file.toUri(), Kind.SOURCE);
            name = file.toString();
            text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        }

        @Override
        public String getName() {
            return name;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }

        @Override
        public boolean isNameCompatible(String simpleName, Kind kind) {
            return kind == Kind.SOURCE && !simpleName.endsWith("-info");
        }
    }
}
