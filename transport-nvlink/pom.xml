<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.jccl</groupId>
    <artifactId>jccl-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>jccl-transport-nvlink</artifactId>
  <description>GPU memory: kernels, CUDA IPC and staging</description>

  <properties>
    <jccl.moduleName>io.jccl.transport.nvlink</jccl.moduleName>
    <jcuda.version>12.6.0</jcuda.version>
    <!-- The tests on a GPU check long buffers. -->
    <jccl.testJit/>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.jccl</groupId>
      <artifactId>jccl-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda</artifactId>
      <version>${jcuda.version}</version>
      <exclusions>
        <!-- JCuda names its natives by a classifier that only its own build can resolve. -->
        <exclusion>
          <groupId>org.jcuda</groupId>
          <artifactId>jcuda-natives</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.jcuda</groupId>
      <artifactId>jcuda-natives</artifactId>
      <version>${jcuda.version}</version>
      <classifier>linux-x86_64</classifier>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
