<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Spotless owns layout and Error Prone owns bug patterns. These rules keep the code small and plain. -->
<module name="Checker">
  <module name="FileLength">
    <property name="max" value="450"/>
  </module>
  <module name="LineLength">
    <property name="max" value="120"/>
    <property name="fileExtensions" value="java"/>
  </module>
  <module name="TreeWalker">
    <module name="AvoidStarImport">
      <property name="excludes" value="io.jccl, io.jccl.schedule, io.jccl.schedule.Place.Local"/>
    </module>
    <module name="UnusedImports"/>
    <module name="NeedBraces"/>
    <module name="OneTopLevelClass"/>
    <module name="ModifierOrder"/>
    <module name="RedundantModifier"/>
    <module name="EmptyCatchBlock"/>
    <module name="MultipleVariableDeclarations"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="SimplifyBooleanReturn"/>
    <module name="TypeName"/>
    <module name="MethodName"/>
    <module name="MemberName"/>
    <module name="ConstantName"/>
    <module name="MethodLength">
      <property name="max" value="60"/>
    </module>
    <module name="NestedIfDepth">
      <property name="max" value="2"/>
    </module>
    <module name="TodoComment">
      <property name="format" value="TO[D]O|FIX[M]E"/>
    </module>
  </module>
</module>
