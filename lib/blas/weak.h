/* Lets the library link while the generator is absent. */
#pragma weak gp_config_format
#pragma weak gp_config_parse
#pragma weak gp_program_build
#pragma weak gp_kernel_key
#pragma weak gp_program_free
#pragma weak gp_scratch_free
#pragma weak gp_config_fit
#pragma weak gp_config_cost
#pragma weak gp_config_default
#pragma weak gp_program_enqueue
#pragma weak gp_program_scratch_bytes
#pragma weak gp_params
#pragma weak gp_kernel_generate
