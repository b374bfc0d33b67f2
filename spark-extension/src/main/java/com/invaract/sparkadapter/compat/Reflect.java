package com.invaract.sparkadapter.compat;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import scala.Product;
import scala.collection.JavaConverters;

/**
 * Reaches the members of Spark that one jar cannot link to: those with a {@code Seq} in their
 * signature, those that moved between versions, and those of optional connectors.
 */
public final class Reflect {
  /** Reads one value from an object. */
  @FunctionalInterface
  public interface Getter {
    Object get(Object target) throws ReflectiveOperationException;
  }

  private static final ClassValue<Map<String, Optional<Getter>>> GETTERS =
      new ClassValue<>() {
        @Override
        protected Map<String, Optional<Getter>> computeValue(Class<?> type) {
          return new ConcurrentHashMap<>();
        }
      };

  private static final ClassValue<Set<String>> ANCESTORS =
      new ClassValue<>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
          Set<String> names = new HashSet<>();
          names.add(type.getName());
          for (Class<?> implemented : type.getInterfaces()) {
            names.addAll(get(implemented));
          }
          if (type.getSuperclass() != null) {
            names.addAll(get(type.getSuperclass()));
          }
          return names;
        }
      };

  private Reflect() {}

  /** Finds the method without parameters, or else the field, of this name. */
  public static Optional<Getter> getter(Class<?> type, String name) {
    Map<String, Optional<Getter>> known = GETTERS.get(type);
    Optional<Getter> found = known.get(name);
    return found != null ? found : known.computeIfAbsent(name, unused -> find(type, name));
  }

  /** Follows a chain of getters from {@code target}. */
  public static Object get(Object target, String... names) throws ReflectiveOperationException {
    Object value = target;
    for (String name : names) {
      Class<?> type = value.getClass();
      Optional<Getter> getter = getter(type, name);
      if (getter.isEmpty()) {
        throw new NoSuchMethodException(type.getName() + "." + name);
      }
      value = getter.get().get(value);
    }
    return value;
  }

  /** Returns a getter that, once it is in a constant, costs no more than a direct call. */
  public static MethodHandle handle(Class<?> type, String name) {
    try {
      return MethodHandles.publicLookup()
          .unreflect(type.getMethod(name))
          .asType(MethodType.genericMethodType(1));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  public static Object get(MethodHandle getter, Object target) {
    try {
      return (Object) getter.invokeExact(target);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new UndeclaredThrowableException(e);
    }
  }

  /** Calls the public method that takes exactly one parameter of the given type. */
  public static <T> Object call(Object target, String name, Class<T> type, T argument)
      throws ReflectiveOperationException {
    Method method = target.getClass().getMethod(name, type);
    method.setAccessible(true);
    return method.invoke(target, argument);
  }

  /** Calls the public static method of this name that takes these arguments. */
  public static Object callStatic(String className, String name, Object... arguments)
      throws ReflectiveOperationException {
    return callStatic(Class.forName(className), name, arguments);
  }

  public static Object callStatic(Class<?> type, String name, Object... arguments)
      throws ReflectiveOperationException {
    return method(type, name, arguments).invoke(null, arguments);
  }

  /** Calls the public method of this name that takes these arguments. */
  public static Object invoke(Object target, String name, Object... arguments)
      throws ReflectiveOperationException {
    return method(target.getClass(), name, arguments).invoke(target, arguments);
  }

  /** Returns a copy of a case class in which one field has another value. */
  public static <T extends Product> T with(T original, String field, Object value)
      throws ReflectiveOperationException {
    for (Constructor<?> constructor : original.getClass().getConstructors()) {
      Parameter[] parameters = constructor.getParameters();
      Object[] fields = new Object[original.productArity()];
      for (int i = 0; i < fields.length && parameters.length == fields.length; i++) {
        fields[i] = parameters[i].getName().equals(field) ? value : original.productElement(i);
      }
      if (parameters.length == fields.length && Arrays.asList(fields).contains(value)) {
        @SuppressWarnings("unchecked")
        T copy = (T) constructor.newInstance(fields);
        return copy;
      }
    }
    throw new NoSuchFieldException(original.getClass().getName() + "." + field);
  }

  private static Method method(Class<?> type, String name, Object[] arguments)
      throws NoSuchMethodException {
    for (Method method : type.getMethods()) {
      if (!method.getName().equals(name) || method.getParameterCount() != arguments.length) {
        continue;
      }
      MethodType boxed = MethodType.methodType(void.class, method.getParameterTypes()).wrap();
      if (IntStream.range(0, arguments.length)
          .allMatch(i -> boxed.parameterType(i).isInstance(arguments[i]))) {
        method.setAccessible(true);
        return method;
      }
    }
    throw new NoSuchMethodException(type.getName() + "." + name);
  }

  /** Calls the public constructor that takes this many arguments. */
  public static <T> T construct(Class<T> type, Object... arguments)
      throws ReflectiveOperationException {
    for (Constructor<?> constructor : type.getConstructors()) {
      if (constructor.getParameterCount() == arguments.length) {
        return type.cast(constructor.newInstance(arguments));
      }
    }
    throw new NoSuchMethodException(type.getName() + ".<init>");
  }

  /** Returns a Scala list, which is a {@code Seq} in every version. */
  public static Object seq(List<?> items) {
    return JavaConverters.asScalaBuffer(items).toList();
  }

  /** Finds a field, also under the longer name that Scala gives one that a closure reads. */
  public static Optional<Field> field(Class<?> type, String name) {
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      for (Field field : owner.getDeclaredFields()) {
        if (field.getName().equals(name) || field.getName().endsWith("$$" + name)) {
          field.setAccessible(true);
          return Optional.of(field);
        }
      }
    }
    return Optional.empty();
  }

  /** Whether {@code type} is, extends or implements the class of this name. */
  public static boolean isA(Class<?> type, String name) {
    return ANCESTORS.get(type).contains(name);
  }

  /** Returns the class whose version of a public method without parameters {@code type} has. */
  public static Class<?> owner(Class<?> type, String method) {
    try {
      return type.getMethod(method).getDeclaringClass();
    } catch (NoSuchMethodException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  /** Copies a Scala collection. */
  public static List<Object> list(Object collection) {
    List<Object> items = new ArrayList<>();
    scala.collection.Iterator<?> iterator = ((scala.collection.Iterable<?>) collection).iterator();
    while (iterator.hasNext()) {
      items.add(iterator.next());
    }
    return items;
  }

  /** Returns what a reflective call itself threw. */
  public static Throwable cause(Throwable failure) {
    return failure instanceof InvocationTargetException ? failure.getCause() : failure;
  }

  private static Optional<Getter> find(Class<?> type, String name) {
    try {
      Method method = type.getMethod(name);
      method.setAccessible(true);
      return Optional.of(method::invoke);
    } catch (NoSuchMethodException e) {
      return field(type, name).map(field -> field::get);
    }
  }
}
