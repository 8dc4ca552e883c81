//! A platform is a cloud that serves a vendor's protocol at its own host and paths.
//!
//! Each platform has one module here, which reads its paths and writes its requests. The gateway
//! adds the credentials, and converts Bedrock's binary streams at its edges. So all other code sees
//! the vendor's own bodies and server-sent events.

mod address;
mod azure;
mod bedrock;
mod endpoint;
mod find;
mod name;
mod path_segment;
mod vertex;

pub use self::address::{AddressError, ProviderAddress, ProviderPlace};
pub use self::endpoint::{ModelAction, ModelEndpoint};
pub use self::name::Platform;
