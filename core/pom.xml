<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.jccl</groupId>
    <artifactId>jccl-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>jccl-core</artifactId>
  <description>The public API, the schedule model, reduction kernels and the transport SPI</description>

  <properties>
    <jccl.javadocOnClassPath>false</jccl.javadocOnClassPath>
    <!-- The vector kernels are used only with the optimising compiler. -->
    <jccl.testJit/>
    <jccl.overlapTests>true</jccl.overlapTests>
  </properties>

  <dependencies>
    <!-- Only its idle strategies and primitive collections. The rest needs JVM flags, as ArchitectureTest knows. -->
    <dependency>
      <groupId>org.agrona</groupId>
      <artifactId>agrona</artifactId>
      <version>2.6.0</version>
    </dependency>
    <!-- Only SavedText uses it, to decode users' files by their byte-order marks. -->
    <dependency>
      <groupId>commons-io</groupId>
      <artifactId>commons-io</artifactId>
      <version>2.22.0</version>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <compilerArgs combine.children="append">
                <!-- With "requires static", javac would warn of the incubator in every module that requires this one. -->
                <arg>--add-reads=io.jccl=jdk.incubator.vector</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
