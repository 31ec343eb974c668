// Temporaries that die at different times leave UB in pieces.
func.func @f(%x: memref<15000xf32>, %y: memref<15000xf32>, %t: memref<40000xf32>, %k: memref<64xi32>, %o: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  %c128 = arith.constant 128 : index
  %n = arith.constant 15000 : index
  %c64 = arith.constant 64 : index
  %a = memref.alloc() : memref<15000xf32>
  %b = memref.alloc() : memref<15000xf32>
  memref.copy %x, %a : memref<15000xf32> to memref<15000xf32>
  scf.for %i = %c0 to %n step %c1 {
    %v = memref.load %a[%i] : memref<15000xf32>
    %w = arith.mulf %v, %v : f32
    memref.store %w, %a[%i] : memref<15000xf32>
  }
  memref.copy %a, %y : memref<15000xf32> to memref<15000xf32>
  scf.for %i = %c0 to %n step %c1 {
    %v = memref.load %a[%i] : memref<15000xf32>
    %w = arith.mulf %v, %v : f32
    memref.store %w, %a[%i] : memref<15000xf32>
  }
  memref.copy %a, %y : memref<15000xf32> to memref<15000xf32>
  scf.for %i = %c0 to %n step %c1 {
    %v = memref.load %a[%i] : memref<15000xf32>
    %w = arith.mulf %v, %v : f32
    memref.store %w, %a[%i] : memref<15000xf32>
  }
  memref.copy %a, %y : memref<15000xf32> to memref<15000xf32>
  scf.for %i = %c0 to %n step %c1 {
    %v = memref.load %a[%i] : memref<15000xf32>
    %w = arith.mulf %v, %v : f32
    memref.store %w, %a[%i] : memref<15000xf32>
  }
  memref.copy %a, %y : memref<15000xf32> to memref<15000xf32>
  memref.copy %a, %b : memref<15000xf32> to memref<15000xf32>
  scf.for %i = %c0 to %c64 step %c1 {
    %j = memref.load %k[%i] : memref<64xi32>
    %p = arith.index_cast %j : i32 to index
    %v = memref.load %t[%p] : memref<40000xf32>
    %w = memref.load %b[%i] : memref<15000xf32>
    %s = arith.addf %v, %w : f32
    memref.store %s, %o[%i] : memref<64xf32>
  }
  return
}
