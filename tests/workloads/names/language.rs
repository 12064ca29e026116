// Spends its time in a generic method in a module.
mod work {
    pub struct Counter<T>(pub T);

    impl<T: Copy + Into<u64>> Counter<T> {
        #[inline(never)]
        pub fn hot(&self) -> u64 {
            let mut sum = 0u64;
            for i in 0..200_000_000u64 {
                sum = unsafe { std::ptr::read_volatile(&sum) }.wrapping_add(i ^ self.0.into());
            }
            sum
        }
    }
}

fn main() {
    println!("{}", work::Counter(std::env::args().count() as u32).hot());
}
