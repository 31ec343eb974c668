// RUN: hfusion-opt %s -p 'hfusion-set-target{file="%S/../../../examples/wide.toml"}' | filecheck %s

// CHECK: hfusion.target = {{.*}}register_bytes = 512
builtin.module {
}
