package com.invaract.sparkadapter.sandbox;

import java.lang.reflect.Field;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.ClassWriter;
import org.apache.xbean.asm9.Label;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;
import org.apache.xbean.asm9.commons.GeneratorAdapter;

/** Has methods call {@link Hooks#ENTRY} first, and return what that gives, if anything. */
final class Weaver extends ClassVisitor {
  private static final Type OBJECT = Type.getType(Object.class);
  private static final int WITHOUT_OWN_CODE =
      Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE | Opcodes.ACC_BRIDGE;

  private final List<Hooks.Hook> hooks;
  private final Set<Hooks.Hook> woven = new HashSet<>();
  private final Type owner;

  private Weaver(ClassVisitor next, List<Hooks.Hook> hooks, String owner) {
    super(Opcodes.ASM9, next);
    this.hooks = hooks;
    this.owner = Type.getObjectType(owner);
  }

  static byte[] weave(byte[] bytes, List<Hooks.Hook> hooks) {
    ClassReader reader = new ClassReader(bytes);
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    Weaver weaver = new Weaver(writer, hooks, reader.getClassName());
    reader.accept(weaver, 0);
    for (Hooks.Hook hook : hooks) {
      if (hook.isGuard && !weaver.woven.contains(hook)) {
        throw new NoSuchMethodError(hook.method);
      }
    }
    return writer.toByteArray();
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    MethodVisitor next = super.visitMethod(access, name, descriptor, signature, exceptions);
    Optional<Hooks.Hook> hook = hooks.stream().filter(it -> it.method.equals(name)).findFirst();
    if (hook.isEmpty() || (access & WITHOUT_OWN_CODE) != 0) {
      return next;
    }
    woven.add(hook.get());
    return new MethodVisitor(Opcodes.ASM9, next) {
      @Override
      public void visitCode() {
        super.visitCode();
        GeneratorAdapter code = new GeneratorAdapter(next, access, name, descriptor);
        callEntry(code, hook.get(), descriptor);
        Label unanswered = code.newLabel();
        code.dup();
        code.ifNull(unanswered);
        returnAnswer(code);
        code.mark(unanswered);
        next.visitFrame(Opcodes.F_SAME1, 0, null, 1, new Object[] {OBJECT.getInternalName()});
        code.pop();
      }
    };
  }

  /** The JVM's own classes cannot link to this jar, so the code finds the entry by its name. */
  private void callEntry(GeneratorAdapter code, Hooks.Hook hook, String descriptor) {
    code.invokeStatic(
        Type.getType(ClassLoader.class), method("ClassLoader getSystemClassLoader()"));
    code.push(Hooks.class.getName());
    code.invokeVirtual(Type.getType(ClassLoader.class), method("Class loadClass(String)"));
    code.push("ENTRY");
    code.invokeVirtual(
        Type.getType(Class.class), method("java.lang.reflect.Field getField(String)"));
    code.push((String) null);
    code.invokeVirtual(Type.getType(Field.class), method("Object get(Object)"));
    code.checkCast(Type.getType(Function.class));
    boolean isStatic = (code.getAccess() & Opcodes.ACC_STATIC) != 0;
    List<Runnable> parts =
        List.of(
            () -> code.push(owner),
            () -> code.push(hook.method),
            () -> code.push(descriptor),
            isStatic ? () -> code.push((String) null) : code::loadThis,
            code::loadArgArray);
    code.push(parts.size());
    code.newArray(OBJECT);
    for (int i = 0; i < parts.size(); i++) {
      code.dup();
      code.push(i);
      parts.get(i).run();
      code.arrayStore(OBJECT);
    }
    code.invokeInterface(Type.getType(Function.class), method("Object apply(Object)"));
  }

  /** The answer is an array of one value. */
  private static void returnAnswer(GeneratorAdapter code) {
    code.checkCast(Type.getType(Object[].class));
    code.push(0);
    code.arrayLoad(OBJECT);
    code.unbox(code.getReturnType());
    code.returnValue();
  }

  private static org.apache.xbean.asm9.commons.Method method(String declaration) {
    return org.apache.xbean.asm9.commons.Method.getMethod(declaration);
  }
}
