# The example program, with debug information for source lines. Built for this GPU, or its first
# run would show mostly the compilation of its kernels.
examples/demo: examples/demo.cu
	@$(MKDIR_P) examples
	$(AM_V_GEN)$(NVCC) -O2 -g -arch=native -o $@ $(srcdir)/examples/demo.cu -ldl
CLEANFILES += examples/demo
