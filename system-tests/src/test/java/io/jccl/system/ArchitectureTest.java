package io.jccl.system;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.methods;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import java.io.ObjectInputStream;
import java.util.concurrent.ConcurrentMap;
import org.junit.jupiter.api.Test;

/** The arrows of docs/internals/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses ALL = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.jccl");
    private static final JavaClasses LIBRARY =
            ALL.that(DescribedPredicate.not(resideInAnyPackage("io.jccl.internal.cli..", "io.jccl.internal.bench..")));

    private static LayeredArchitecture modules() {
        return layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("core")
                .definedBy(
                        "io.jccl",
                        "io.jccl.schedule",
                        "io.jccl.spi",
                        "io.jccl.internal",
                        "..kernel",
                        "..device",
                        "..transport",
                        "..topology")
                .layer("control")
                .definedBy("io.jccl.internal.control..")
                .layer("algorithms")
                .definedBy("io.jccl.internal.algorithm..")
                .layer("executor")
                .definedBy("io.jccl.internal.exec", "io.jccl.internal.gpu")
                .layer("setup")
                .definedBy("io.jccl.internal.setup")
                .layer("communicator")
                .definedBy("io.jccl.internal.comm")
                .layer("shm")
                .definedBy("io.jccl.internal.shm")
                .layer("socket")
                .definedBy("io.jccl.internal.socket")
                .layer("ib")
                .definedBy("io.jccl.internal.ib..")
                .layer("cuda")
                .definedBy("io.jccl.internal.cuda..", "io.jccl.jcuda")
                .layer("lab")
                .definedBy("io.jccl.internal.lab..")
                .layer("bench")
                .definedBy("io.jccl.internal.bench..")
                .layer("cli")
                .definedBy("io.jccl.internal.cli..");
    }

    @Test
    void modulesDependOnlyDownwards() {
        modules()
                .whereLayer("core")
                .mayNotAccessAnyLayer()
                .whereLayer("control")
                .mayOnlyAccessLayers("core")
                .whereLayer("algorithms")
                .mayOnlyAccessLayers("core")
                .whereLayer("executor")
                .mayOnlyAccessLayers("core", "control", "algorithms")
                .whereLayer("setup")
                .mayOnlyAccessLayers("core", "control", "algorithms", "executor")
                .whereLayer("communicator")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("shm")
                .mayOnlyAccessLayers("core")
                .whereLayer("socket")
                .mayOnlyAccessLayers("core")
                .whereLayer("ib")
                .mayOnlyAccessLayers("core")
                .whereLayer("cuda")
                .mayOnlyAccessLayers("core")
                .whereLayer("lab")
                .mayOnlyAccessLayers("core")
                .whereLayer("bench")
                .mayOnlyAccessLayers("core")
                .whereLayer("cli")
                .mayNotBeAccessedByAnyLayer()
                .ensureAllClassesAreContainedInArchitecture()
                .check(ALL);
    }

    @Test
    void eachOutsideLibraryStaysInItsPackages() {
        confine("io.netty..", "io.jccl.internal.control.net", "io.jccl.internal.socket");
        confine("jcuda..", "io.jccl.internal.cuda..", "io.jccl.jcuda");
        confine("jdk.incubator..", "io.jccl.internal.kernel");
        confine("picocli..", "io.jccl.internal.cli..");
    }

    @Test
    void algorithmsKnowNoTransport() {
        noClasses()
                .that()
                .resideInAnyPackage("io.jccl.internal.algorithm..", "io.jccl.schedule")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.jccl.spi", "..transport", "java.lang.foreign", "java.net")
                .check(ALL);
    }

    @Test
    void theApiShowsNoInternalType() {
        methods()
                .that()
                .arePublic()
                .and()
                .areDeclaredInClassesThat()
                .resideInAnyPackage("io.jccl", "io.jccl.schedule", "io.jccl.spi")
                .should()
                .notHaveRawReturnType(resideInAPackage("..internal.."))
                .andShould()
                .notHaveRawParameterTypes(DescribedPredicate.describe(
                        "an internal type", types -> types.stream().anyMatch(resideInAPackage("..internal.."))))
                .check(ALL);
    }

    @Test
    void theLibraryNeverExitsOrDeserialises() {
        noClasses()
                .should()
                .callMethod(System.class, "exit", int.class)
                .orShould()
                .callMethod(Runtime.class, "exit", int.class)
                .orShould()
                .callMethod(Runtime.class, "halt", int.class)
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(ObjectInputStream.class)
                .check(LIBRARY);
    }

    @Test
    void theLibraryKeepsNoStaticMutableState() {
        fields().that().areStatic().should().beFinal().check(LIBRARY);
        noFields()
                .that()
                .areStatic()
                .should()
                .haveRawType(assignableTo(ThreadLocal.class)
                        .or(assignableTo(ConcurrentMap.class))
                        .or(resideInAPackage("java.util.concurrent.atomic")))
                .check(LIBRARY);
    }

    private static void confine(String library, String... packages) {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(ALL);
    }
}
